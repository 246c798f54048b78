# A cluster for the Dask Kubernetes operator. See docs/deployment.md for the two secrets it needs.
apiVersion: kubernetes.dask.org/v1
kind: DaskCluster
metadata:
  name: mvsum
spec:
  scheduler:
    spec:
      automountServiceAccountToken: false
      securityContext: &pod-security
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: scheduler
          image: &image mvsum:0.2.0  # replace with the name under which you pushed deploy/Dockerfile
          args: [dask, scheduler, --protocol, tls, --port, "8786", --no-dashboard, --dashboard-address, "127.0.0.1:0"]
          ports:
            - {name: tcp-comm, containerPort: 8786, protocol: TCP}
          envFrom: &s3
            - secretRef: {name: mvsum-s3}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 2Gi}
          securityContext: &container-security
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts: &mounts
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes: &volumes
        - name: tls
          secret: {secretName: mvsum-tls, defaultMode: 288}  # 0440
    service:
      type: ClusterIP
      selector:
        dask.org/cluster-name: mvsum
        dask.org/component: scheduler
      ports:
        - {name: tcp-comm, port: 8786, targetPort: tcp-comm, protocol: TCP}
  worker:
    replicas: 4
    spec:
      automountServiceAccountToken: false
      securityContext: *pod-security
      containers:
        - name: worker
          image: *image
          # Dask would scale the pod's memory by its share of the node's cores: 384 MiB on a node of 64.
          args: [dask, worker, --name, $(DASK_WORKER_NAME), --nthreads, "4", --memory-limit, 6GiB, --no-dashboard, --dashboard-address, "127.0.0.1:0"]
          env:
            # The operator would supply a tcp:// address.
            - {name: DASK_SCHEDULER_ADDRESS, value: "tls://mvsum-scheduler:8786"}
          envFrom: *s3
          resources:
            requests: {cpu: "4", memory: 4Gi}
            limits: {memory: 6Gi}
          securityContext: *container-security
          volumeMounts: *mounts
      volumes: *volumes
