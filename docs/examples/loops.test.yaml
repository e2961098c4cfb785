mocks:
  - template: say
  - step: arrivals
    outputs: {result: [Petrel, Tern, Fulmar]}
tests:
  - name: berths each ship that arrives
    expect:
      phase: Succeeded
      steps:
        - {step: berth, count: 3}
        - {step: berth, item: Fulmar, command: echo Fulmar has berthed}
        - step: tide
          item: {port: Cork}
          inputs: {parameters: {text: "high water at Cork: 3.8 m"}}
        - {step: bell, count: 3, after: [berth]}

  - name: rings no bell if one ship fails
    mocks:
      - {step: berth, item: Tern, exitCode: 1}
    expect:
      phase: Failed
      steps:
        - {step: berth, item: Petrel, phase: Succeeded}
        - {step: bell, count: 0}
