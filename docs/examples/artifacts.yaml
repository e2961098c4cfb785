# One step writes a folder, and the next receives it at another path. No artifact repository is needed.
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: artifacts-
spec:
  entrypoint: main
  templates:
    - name: main
      steps:
        - - name: survey
            template: survey
        - - name: report
            template: report
            arguments:
              artifacts:
                - name: soundings
                  from: "{{steps.survey.outputs.artifacts.soundings}}"

    - name: survey
      script:
        image: alpine:3.23
        command: [sh]
        source: |
          mkdir -p /tmp/outputs/survey/north
          echo "12 fathoms" > /tmp/outputs/survey/north/bay.txt
      outputs:
        artifacts:
          - name: soundings
            path: /tmp/outputs/survey

    - name: report
      inputs:
        artifacts:
          - name: soundings
            path: /tmp/soundings
          - name: heading
            path: /tmp/heading.txt
            raw:
              data: "The north bay: "
      container:
        image: alpine:3.23
        command: [cat, /tmp/heading.txt, /tmp/soundings/north/bay.txt]
