tests:
  - name: reports what the survey found
    mocks:
      - step: survey
        outputs:
          artifacts:
            soundings:
              files: {north/bay.txt: 7 fathoms}
      - {step: report, run: true}
    expect:
      steps:
        - step: report
          outputs: {result: "The north bay: 7 fathoms"}

  - name: surveys the north bay
    mocks:
      - {step: survey, run: true}
      - step: report
    expect:
      steps:
        - step: report
          inputs:
            artifacts: {soundings/north/bay.txt: {matches: '^\d+ fathoms'}}
