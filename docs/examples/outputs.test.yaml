tests:
  - name: collects the weights of all items
    mocks:
      - step: weigh
        outputs: {parameters: {kilos: 60}}
      - step: weigh
        item: 8
        outputs: {parameters: {kilos: 160}}
      - step: total
        outputs: {parameters: {total: 280}}
    expect:
      outputs: {parameters: {total-kilos: 280}}
      steps:
        - step: total
          env: {WEIGHTS: ["60", "60", "160"]}

  - name: is in error if a crate is not weighed
    mocks:
      - step: weigh
    expect:
      phase: Error
      steps:
        - {step: weigh, cause: Output, count: 3}

  # One template alone, which really runs.
  - name: adds up the weights
    entrypoint: total
    parameters: {weights: ["60", "100"]}
    mocks:
      - {template: total, run: true}
    expect:
      outputs: {parameters: {total-kilos: 160}}
