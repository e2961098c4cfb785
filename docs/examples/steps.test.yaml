mocks:
  - {template: chore, duration: 1m}
tests:
  - name: measures while the water boils
    mocks:
      - {step: boil, duration: 4m}
    expect:
      phase: Succeeded
      duration: 6m
      order: [boil, steep, pour]
      steps:
        - step: steep
          after: [measure]
          env: {WHAT: steeping}

  - name: pours nothing if the kettle is evicted
    mocks:
      - {step: boil, cause: Evicted}
    expect:
      phase: Failed
      steps:
        - {step: boil, phase: Failed, message: {contains: evicted}}
        - {step: pour, count: 0}
