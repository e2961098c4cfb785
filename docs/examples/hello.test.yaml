# landfall test docs/examples/hello.test.yaml
tests:
  - name: greets whoever is named
    parameters: {name: Ada}
    mocks:
      - template: greet
    expect:
      phase: Succeeded
      steps:
        - template: greet
          command: [echo, "Hello, Ada, from Landfall."]
