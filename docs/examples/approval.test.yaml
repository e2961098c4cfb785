mocks:
  - step: moor
tests:
  - name: moors at the berth that is given
    approvals:
      - {step: clearance, parameters: {berth: 7}}
    expect:
      steps:
        - {step: moor, command: echo mooring at the berth 7}

  - name: moors with the visitors if nobody answers
    expect:
      duration: 1s
      steps:
        - {step: moor, command: {contains: for visitors}}

  - name: stays out if it is refused
    approvals:
      - {step: clearance, reject: true, message: the harbour is full}
    expect:
      phase: Failed
      steps:
        - {step: clearance, message: the harbour is full}
        - {step: moor, count: 0}
