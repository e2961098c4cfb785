# Tasks pass values as output parameters. The outputs of a loop are collected into a JSON list.
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: outputs-
spec:
  entrypoint: cargo
  templates:
    - name: cargo
      dag:
        tasks:
          - name: weigh
            template: weigh
            withItems: [3, 5, 8]
            arguments: {parameters: [{name: crates, value: "{{item}}"}]}
          - name: total
            template: total
            depends: weigh
            arguments: {parameters: [{name: weights, value: "{{tasks.weigh.outputs.parameters.kilos}}"}]}

    - name: weigh
      inputs:
        parameters:
          - name: crates
      outputs:
        parameters:
          - name: kilos
            valueFrom: {path: /tmp/landfall-example-kilos}
      script:
        image: alpine:3.23
        command: [sh]
        source: |
          echo $(({{inputs.parameters.crates}} * 20)) > /tmp/landfall-example-kilos

    - name: total
      inputs:
        parameters:
          - name: weights
      outputs:
        parameters:
          # globalName also puts the value in the workflow's own outputs.
          - name: total
            globalName: total-kilos
            valueFrom: {path: /tmp/landfall-example-total}
      script:
        image: alpine:3.23
        env:
          - {name: WEIGHTS, value: "{{inputs.parameters.weights}}"}
        command: [sh]
        source: |
          total=0
          IFS='[]", '
          for kilos in $WEIGHTS; do total=$((total + ${kilos:-0})); done
          echo "$total" > /tmp/landfall-example-total
          echo "$total kg aboard"
