tests:
  - name: fries and boils at the same time
    mocks:
      - template: galley
        containers:
          fry: {duration: 5m}
          boil: {duration: 20m}
    expect:
      phase: Succeeded
      duration: 20m
      order: [boil, main]

  - name: serves nothing if the frying fails
    mocks:
      - template: galley
        containers:
          fry: {exitCode: 3}
    expect:
      phase: Failed
      steps:
        - {step: boil, phase: Succeeded}
        - {step: main, phase: Failed, message: {contains: dependency "fry"}}

  - name: cooks nothing without the shopping
    mocks:
      - template: galley
        containers:
          shop: {exitCode: 1}
    expect: {phase: Failed, cause: InitContainer}
