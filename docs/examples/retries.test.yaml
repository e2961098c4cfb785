tests:
  - name: calls until the harbour answers
    mocks:
      - template: hail
        tries:
          - exitCode: 75
          - exitCode: 75
          - exitCode: 0
    expect:
      phase: Succeeded
      duration: 1.5s
      steps:
        - {template: hail, tries: 3}
        - {template: hail, try: 1, source: {contains: "no answer to call 1"}}

  - name: gives up after four retries
    mocks:
      - {template: hail, exitCode: 75}
    expect:
      phase: Failed
      duration: 7.5s
      steps:
        - {template: hail, tries: 5}

  - name: does not retry when it runs out of memory
    mocks:
      - {template: hail, cause: OOMKilled}
    expect:
      phase: Failed
      steps:
        - {template: hail, tries: 1}
