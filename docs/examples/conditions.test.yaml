mocks:
  - template: order
tests:
  - name: sails in fair weather
    mocks:
      - step: forecast
        outputs: {result: fair}
    expect:
      steps:
        - {step: sail, command: [echo, CAST OFF]}
        - {step: stay, phase: Skipped}

  # The forecast's script really runs here.
  - name: stays from 34 knots on
    parameters: {knots: 34}
    mocks:
      - {step: forecast, run: true}
    expect:
      steps:
        - step: forecast
          outputs: {result: gale}
        - {step: stay, phase: Succeeded}
        - {step: sail, phase: Skipped}
