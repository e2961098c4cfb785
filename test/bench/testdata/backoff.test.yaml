tests:
  - name: gives up after three hours
    mocks:
      - {template: fetch, exitCode: 1}
    expect:
      phase: Failed
      duration: 3h
      steps:
        - {template: fetch, tries: 5}
