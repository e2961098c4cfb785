mocks:
  - template: stage
tests:
  - name: publishes once all else has passed
    expect:
      phase: Succeeded
      order: [compile, package, publish]
      steps:
        - {step: unit-tests, after: [compile]}
        - {step: publish, after: [unit-tests, manual]}
        - {step: withdraw, phase: Omitted}

  - name: withdraws what could not be published
    mocks:
      - {step: publish, exitCode: 1}
    expect:
      steps:
        - {step: withdraw, phase: Succeeded}

  - name: publishes nothing that fails its tests
    mocks:
      - {step: unit-tests, exitCode: 1}
    expect:
      phase: Failed
      steps:
        - {step: publish, phase: Omitted}
