tests:
  - name: reads only the logs
    mocks:
      - step: write
        outputs: {artifacts: {logbook: {files: {}}}}
      - step: find
        keys: [logbook/monday.log, logbook/notes.txt, logbook/tuesday.log]
      - step: read
    expect:
      phase: Succeeded
      steps:
        - step: find
          outputs: {result: [logbook/monday.log, logbook/tuesday.log]}
        - {step: read, count: 2}
