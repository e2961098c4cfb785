tests:
  - name: signals with the ship's name
    parameters: {ship: Petrel}
    mocks:
      - template: send
    expect:
      steps:
        - {step: signal(1), command: "echo Petrel signals: homeward bound"}

  - name: gives the library's template the default timeout
    mocks:
      - {template: send, duration: forever}
    expect:
      phase: Failed
      duration: 5m
      steps:
        - {template: send, cause: Deadline, count: 2}
