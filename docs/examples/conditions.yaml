# `when` chooses which step runs, based on what an earlier step printed.
#   landfall run docs/examples/conditions.yaml -p knots=40
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: conditions-
spec:
  entrypoint: passage
  arguments:
    parameters:
      - {name: knots, value: "12"}
  templates:
    - name: passage
      steps:
        - - name: forecast
            template: forecast
        - - name: sail
            template: order
            when: "{{steps.forecast.outputs.result}} == fair"
            arguments: {parameters: [{name: text, value: cast off}]}
          - name: stay
            template: order
            when: "{{steps.forecast.outputs.result}} == gale"
            arguments: {parameters: [{name: text, value: double the lines}]}

    - name: forecast
      script:
        image: alpine:3.23
        env:
          - {name: KNOTS, value: "{{workflow.parameters.knots}}"}
        command: [sh]
        source: |
          if [ "$KNOTS" -ge 34 ]; then echo gale; else echo fair; fi

    - name: order
      inputs:
        parameters:
          - name: text
      container:
        image: alpine:3.23
        command: [echo, "{{=upper(inputs.parameters.text)}}"]
