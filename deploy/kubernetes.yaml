# Change the image, the agent and the host name, and make the Secret. See docs/deploy/deployment.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: meantime
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app: meantime}
  template:
    metadata:
      labels: {app: meantime}
    spec:
      # The pause below, the drain, then started writes, with some to spare.
      terminationGracePeriodSeconds: 360
      automountServiceAccountToken: false
      # They would add variables that start with MEANTIME_.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: meantime}
      containers:
        - name: meantime
          image: registry.example/shop-voice:1
          args: [/app/shop.py, --allow-host, voice.example, --drain-seconds, "300"]
          # The model's key, MEANTIME_LEDGER, MEANTIME_JWT_* and, for Prometheus to scrape each
          # pod's /metrics, MEANTIME_METRICS_TOKEN.
          envFrom:
            - secretRef: {name: meantime}
          env:
            # The network of your ingress controller's pods.
            - {name: FORWARDED_ALLOW_IPS, value: 10.0.0.0/8}
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 45
          # Patient, since a restart drops calls. Neither probe depends on the database.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          # A full pod stays in the Service. Otherwise a full cluster would have no pod left for
          # transfers, the telephone's fallback or the console.
          readinessProbe:
            httpGet: {path: "/readyz?exclude=busy", port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          lifecycle:
            # Calls keep coming until the ingress has heard that the pod is going.
            preStop:
              exec: {command: [sleep, "5"]}
          resources:
            # A process uses about one core. A limit on CPU would be heard as gaps.
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: work, mountPath: /work}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: work, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: meantime
spec:
  selector: {app: meantime}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: meantime
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: meantime}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: meantime
  annotations:
    # A full pod answers a telephone stream with 503. This has ingress-nginx try another pod.
    nginx.ingress.kubernetes.io/proxy-next-upstream: error timeout http_503
spec:
  tls:
    - {hosts: [voice.example], secretName: voice-example-tls}
  rules:
    - host: voice.example
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: meantime, port: {name: http}}
