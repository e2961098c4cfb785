# A step that waits for a person. This one continues after a second. Without `duration`, it would wait for
#   landfall node set @latest --node-field-selector displayName=clearance -p berth=7
#   landfall resume @latest
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: approval-
spec:
  entrypoint: enter-harbour
  templates:
    - name: enter-harbour
      steps:
        - - name: clearance
            template: ask
        - - name: moor
            template: moor
            arguments:
              parameters:
                - name: berth
                  value: "{{steps.clearance.outputs.parameters.berth}}"
    - name: ask
      suspend:
        duration: 1s
      outputs:
        parameters:
          - name: berth
            valueFrom:
              supplied: {}
              default: for visitors
    - name: moor
      synchronization:
        mutexes:
          - name: fairway
      inputs:
        parameters:
          - name: berth
      container:
        image: busybox
        command: [echo, "mooring at the berth {{inputs.parameters.berth}}"]
