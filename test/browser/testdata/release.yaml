# Its steps wait for files in the folder `gates`, so the test decides when and how each ends.
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {name: release}
spec:
  entrypoint: main
  arguments:
    parameters:
      - {name: gates, value: GATES}
      - {name: note, value: "MARKUP"}
  templates:
    - name: main
      dag:
        tasks:
          - {name: build, template: build, arguments: {parameters: [{name: note, value: "{{workflow.parameters.note}}"}]}}
          - {name: verify, template: verify, depends: build}
          - {name: approve, template: approve, depends: verify}
          - name: ship
            template: ship
            depends: approve
            arguments: {parameters: [{name: target, value: "{{tasks.approve.outputs.parameters.target}}"}]}
    - name: build
      inputs: {parameters: [{name: note}]}
      script:
        image: alpine:3.23
        command: [sh]
        env: [{name: NOTE, value: "{{inputs.parameters.note}}"}]
        source: |
          echo "note: $NOTE"
          until [ -e {{workflow.parameters.gates}}/link ]; do sleep 0.05; done
          printf '\033[32mlinking (1+1)\033[0m\n'
          until [ -e {{workflow.parameters.gates}}/finish ]; do sleep 0.05; done
          echo "$NOTE" > /tmp/browser-test-report.html
      outputs:
        artifacts: [{name: report, path: /tmp/browser-test-report.html, archive: {none: {}}}]
    - name: verify
      retryStrategy: {limit: 1}
      script:
        image: alpine:3.23
        command: [sh]
        source: |
          [ -e {{workflow.parameters.gates}}/fixed ] || { echo "the checksum is wrong"; exit 3; }
    - name: approve
      suspend: {}
      inputs:
        parameters: [{name: target, default: staging, enum: [staging, production], description: Where it goes}]
      outputs:
        parameters: [{name: target, valueFrom: {supplied: {}}}]
    - name: ship
      inputs: {parameters: [{name: target}]}
      container: {image: "alpine:3.23", command: [echo, "shipped to {{inputs.parameters.target}}"]}
