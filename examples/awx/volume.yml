# kubectl -n awx apply -f volume.yml
# AWX deletes a job's own folder, so the templates write to this volume.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: fabric-output}
    spec:
      accessModes: [ReadWriteMany] # On a single node, ReadWriteOnce will do.
      resources:
        requests: {storage: 1Gi}
  # A pod to fetch the reports from. It serves nothing.
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: fabric-output}
    spec:
      selector:
        matchLabels: {app: fabric-output}
      template:
        metadata:
          labels: {app: fabric-output}
        spec:
          automountServiceAccountToken: false
          securityContext: {runAsUser: 1000, fsGroup: 1000}
          containers:
            - name: reader
              image: busybox:stable
              command: [tail, -f, /dev/null]
              volumeMounts: [{name: output, mountPath: /fabric-output, readOnly: true}]
          volumes:
            - name: output
              persistentVolumeClaim: {claimName: fabric-output}
