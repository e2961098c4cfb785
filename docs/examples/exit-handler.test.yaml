mocks:
  - step: onExit
tests:
  - name: weighs anchor after the survey
    mocks:
      - template: survey
    expect:
      steps:
        - {step: onExit, command: {contains: has Succeeded}}

  - name: weighs anchor when it is stopped
    stopAfter: 10m
    mocks:
      - {template: survey, duration: 1h}
    expect:
      phase: Failed
      duration: 10m
      steps:
        - {step: onExit, command: {contains: has Failed}}

  - name: leaves the anchor when it is terminated
    terminateAfter: 10m
    mocks:
      - {template: survey, duration: 1h}
    expect:
      steps:
        - {step: onExit, count: 0}
