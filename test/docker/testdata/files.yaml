# Each step checks what a pod's variables, volumes, users and artifacts must be, and fails otherwise.
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: hunter2, other: unseen}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {level: high}
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {generateName: files-}
spec:
  entrypoint: main
  volumeClaimTemplates:
    - metadata: {name: work}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  arguments:
    parameters: [{name: bare-image}, {name: dir}]
  templates:
    - name: main
      dag:
        tasks:
          - {name: variables, template: variables}
          - {name: volumes, template: volumes}
          - {name: produce, template: produce}
          - name: consume
            template: consume
            depends: produce
            arguments: {artifacts: [{name: file, from: "{{tasks.produce.outputs.artifacts.file}}"}]}
          - name: check
            template: check
            depends: consume
            arguments:
              artifacts:
                - {name: copy, from: "{{tasks.consume.outputs.artifacts.copy}}"}
                - {name: tree, from: "{{tasks.produce.outputs.artifacts.tree}}"}

    - name: variables
      script:
        image: busybox
        workingDir: /not/there
        resources: {limits: {memory: 64Mi, cpu: 1500m}}
        securityContext: {capabilities: {drop: [ALL]}, allowPrivilegeEscalation: false}
        envFrom: [{configMapRef: {name: settings}, prefix: S_}]
        env:
          - {name: PASSWORD, valueFrom: {secretKeyRef: {name: login, key: password}}}
          - {name: URL, value: "me:$(PASSWORD)@db"}
          - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          - {name: CPUS, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
        command: [sh, -eux]
        source: |
          test "$URL $S_level $CPUS $PASSED ${PRIVATE:-}" = "me:hunter2@db high 2 on-purpose "
          test "$POD $PWD" = "$(hostname) /not/there"
          grep 'CapEff:.0*$' /proc/self/status
          grep 'NoNewPrivs:.1' /proc/self/status
          test -z "$(env | grep LANDFALL)"

    - name: volumes
      securityContext: {runAsUser: 1000, runAsGroup: 2000, fsGroup: 3000, runAsNonRoot: true}
      volumes:
        - {name: empty, emptyDir: {}}
        - {name: memory, emptyDir: {medium: Memory}}
        - {name: secret, secret: {secretName: login, defaultMode: 0400}}
        - {name: host, hostPath: {path: "{{workflow.parameters.dir}}"}}
        - name: projected
          projected:
            sources:
              - configMap: {name: settings, items: [{key: level, path: deep/level}]}
              - downwardAPI: {items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]}
      initContainers:
        - name: write
          image: busybox
          command: [sh, -c, "echo early >/empty/file && echo kept >/memory/file"]
          volumeMounts: [{name: empty, mountPath: /empty}, {name: memory, mountPath: /memory}]
      script:
        image: busybox
        volumeMounts:
          - {name: empty, mountPath: /var}
          - {name: empty, mountPath: /etc/early, subPath: file, readOnly: true}
          - {name: empty, mountPath: /new, subPath: a/b}
          - {name: memory, mountPath: /dev/shm}
          - {name: secret, mountPath: /etc/password, subPath: password}
          - {name: projected, mountPath: /projected}
          - {name: empty, mountPath: /projected/nested}
          - {name: host, mountPath: /host, readOnly: true}
        command: [sh, -eux]
        source: |
          test "$(id -u) $(id -G)" = "1000 2000 3000"
          test "$(cat /etc/early /dev/shm/file /host/file /etc/password /projected/deep/level /projected/namespace | tr -d '\n')" = earlykeptminehunter2highdefault
          touch /new/made /projected/nested/file
          test "$(stat -c %g /var/a/b/made) $(ls /var | tr -d '\n')" = "3000 afile"
          for path in /etc/early /projected/new /host/new; do touch $path 2>&1 | grep -i read-only; done

    - name: produce
      container:
        image: busybox
        command: [sh, -ec, "echo content >/tmp/file; mkdir -p /out/sub; echo leaf >/out/sub/leaf; echo shared >/work/file"]
        securityContext: {runAsUser: 0}
        volumeMounts: [{name: work, mountPath: /work}]
      outputs:
        artifacts: [{name: file, path: /tmp/file}, {name: tree, path: /out}]

    # Its image has no shell, and names a user who is not root.
    - name: consume
      inputs:
        artifacts: [{name: file, path: /usr/input/file}]
      container:
        image: "{{workflow.parameters.bare-image}}"
        args: [/usr/input/file, /work/copy]
        securityContext: {readOnlyRootFilesystem: true}
        volumeMounts: [{name: work, mountPath: /work}]
      outputs:
        artifacts: [{name: copy, path: /work/copy}]

    - name: check
      inputs:
        artifacts:
          - {name: copy, path: /work/in/copy}
          - {name: tree, path: /etc/tree}
          - {name: raw, path: /bin/raw, mode: 0755, raw: {data: "#!/bin/sh\necho raw"}}
      script:
        image: busybox
        volumeMounts: [{name: work, mountPath: /work}]
        command: [sh, -eux]
        source: |
          test "$(echo $(cat /work/in/copy /etc/tree/sub/leaf /work/file; raw))" = "content leaf shared raw"
          test "$(stat -c %u /work/copy)" = 4321
