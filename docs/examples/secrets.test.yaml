tests:
  - name: calls on the channel of the ConfigMap
    configMaps:
      radio: {channel: 72}
    mocks:
      - {template: call, run: true}
    expect:
      steps:
        - template: call
          outputs: {result: calling on channel 72 with a passphrase of 15 characters}
