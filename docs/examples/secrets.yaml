# `landfall run` reads the Secret and the ConfigMap from this file. `landfall submit` takes only the
# Workflow, so store them first: with `landfall apply`, or on a cluster with kubectl.
apiVersion: v1
kind: Secret
metadata:
  name: radio
stringData:
  passphrase: only-an-example
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: radio
data:
  channel: "16"
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: secrets-
spec:
  entrypoint: call
  templates:
    - name: call
      container:
        image: alpine:3.23
        env:
          - name: PASSPHRASE
            valueFrom:
              secretKeyRef: {name: radio, key: passphrase}
          - name: CHANNEL
            valueFrom:
              configMapKeyRef: {name: radio, key: channel}
        command: [sh, -c, 'echo "calling on channel $CHANNEL with a passphrase of ${#PASSPHRASE} characters"']
