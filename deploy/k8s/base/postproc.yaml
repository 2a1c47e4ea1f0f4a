apiVersion: apps/v1
kind: Deployment
metadata: {name: postproc}
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: postproc}
  template:
    metadata:
      labels: {app.kubernetes.io/component: postproc}
    spec:
      containers:
        - name: service
          args: [service, postproc, --grpc-port=50051, --http-port=8080]
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: "1", memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata: {name: postproc}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/component: postproc}
  ports:
    - {name: grpc, port: 50051, appProtocol: kubernetes.io/h2c}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: postproc}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: postproc}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: postproc}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: postproc}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
