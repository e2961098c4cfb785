# Mocked steps need no Windows, so this runs on any system.
tests:
  - name: says what was counted
    mocks:
      - step: count
        outputs: {parameters: {orders: 42}}
      - step: say
    expect:
      phase: Succeeded
      steps:
        - {step: say, env: {ORDERS: 42}}
