apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata: {name: library}
spec:
  entrypoint: survey
  arguments: {parameters: [{name: text, value: none}]}
  templates:
    - name: say
      inputs: {parameters: [{name: text}]}
      container: {image: "alpine:3.23", command: [echo, "{{inputs.parameters.text}}"]}
    - name: gate
      suspend: {}

    # What is stored before the gate is read after it.
    - name: survey
      steps:
        - - {name: write, template: write}
        - - {name: gate, template: gate}
        - - name: read
            template: read
            arguments:
              parameters: [{name: depth, value: "{{steps.write.outputs.parameters.depth}}"}]
              artifacts:
                - {name: chart, from: "{{steps.write.outputs.artifacts.chart}}"}
                - {name: notes, from: "{{steps.write.outputs.artifacts.notes}}"}
    - name: write
      script:
        image: alpine:3.23
        command: [sh]
        source: |
          mkdir -p /tmp/released-chart/north
          echo reef > /tmp/released-chart/north/bay
          echo shoal > /tmp/released-notes
          printf 12 > /tmp/released-depth
          echo surveyed
      outputs:
        parameters: [{name: depth, valueFrom: {path: /tmp/released-depth}}]
        artifacts:
          - {name: chart, path: /tmp/released-chart}
          - {name: notes, path: /tmp/released-notes, archive: {none: {}}}
    - name: read
      inputs:
        parameters: [{name: depth}]
        artifacts: [{name: chart, path: /tmp/released-chart}, {name: notes, path: /tmp/released-notes}]
      container:
        image: alpine:3.23
        command: [sh, -c, 'echo "found $(cat /tmp/released-chart/north/bay) and $(cat /tmp/released-notes) at {{inputs.parameters.depth}}"']

    # Only a run that misses the cache prints its own name.
    - name: memoized
      steps:
        - - {name: sound, template: sound}
        - - name: say
            template: say
            arguments: {parameters: [{name: text, value: "sounded by {{steps.sound.outputs.parameters.by}}"}]}
    - name: sound
      memoize: {key: bay, cache: {configMap: {name: soundings}}}
      container: {image: "alpine:3.23", command: [sh, -c, "printf {{workflow.name}} > /tmp/released-by"]}
      outputs: {parameters: [{name: by, valueFrom: {path: /tmp/released-by}}]}

    - name: locked
      synchronization: {mutexes: [{name: berth}]}
      steps:
        - - {name: gate, template: gate, when: "{{workflow.name}} == holder"}
        - - {name: say, template: say, arguments: {parameters: [{name: text, value: "{{workflow.name}} has the berth"}]}}

    - name: lost
      retryStrategy: {limit: 1, retryPolicy: Always}
      container: {image: "alpine:3.23", command: [sh, -c, "echo try {{retries}}; test {{retries}} = 1 || exec sleep 600"]}

    # It fails until its text is "go".
    - name: failing
      steps:
        - - {name: first, template: say, arguments: {parameters: [{name: text, value: first step}]}}
        - - {name: second, template: check}
    - name: check
      container: {image: "alpine:3.23", command: [sh, -c, "echo second step; test {{workflow.parameters.text}} = go"]}

    # The text is a workflow's parameter, a step's input and a step's output.
    - name: large
      steps:
        - - {name: copy, template: copy, arguments: {parameters: [{name: text, value: "{{workflow.parameters.text}}"}]}}
        - - {name: gate, template: gate}
        - - {name: sum, template: sum, arguments: {parameters: [{name: text, value: "{{steps.copy.outputs.parameters.text}}"}]}}
    - name: copy
      inputs: {parameters: [{name: text}]}
      script: {image: "alpine:3.23", command: [sh], source: "printf %s '{{inputs.parameters.text}}' > /tmp/released-text"}
      outputs: {parameters: [{name: text, valueFrom: {path: /tmp/released-text}}]}
    - name: sum
      inputs: {parameters: [{name: text}]}
      script:
        image: alpine:3.23
        command: [sh]
        source: |
          echo "output $(printf %s '{{inputs.parameters.text}}' | cksum)"
          echo "parameter $(printf %s '{{workflow.parameters.text}}' | cksum)"
