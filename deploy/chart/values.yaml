image:
  # Where you have pushed the image that deploy/Dockerfile builds.
  repository: ''
  # By default the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret of yours with DATABASE_URL, VCM_ENCRYPTION_KEY and VCM_ADMIN_TOKEN.
secretName: vcm

manager:
  replicas: 2
  # The REST API's address as users reach it, for its certificate. By default the gateway's host.
  url: ''
  # A kubernetes.io/tls Secret. Without one, vcm's own CA signs the certificate.
  tlsSecretName: ''
  service: { type: ClusterIP, port: 443, annotations: {} }
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 1Gi }

syncer:
  replicas: 2
  # An image with sh, for pods that have a subdomain.
  helperImage: busybox:1.37
  # The names of CRDs that templates may have synced. Those in policy.customResources need not be repeated.
  customResources: []
  resources:
    requests: { cpu: 200m, memory: 256Mi }
    limits: { memory: 4Gi }

gateway:
  replicas: 2
  # The address in kubeconfigs. It must lead to the gateway's Service without ending TLS.
  url: ''
  service: { type: LoadBalancer, port: 443, annotations: {} }
  resources:
    requests: { cpu: 100m, memory: 128Mi }
    limits: { memory: 1Gi }

# For vcm's own pods.
nodeSelector: {}
tolerations: []
priorityClassName: ''

# The pods of virtual clusters' control planes: registry, etcdImage, corednsImage, storageClass, priorityClass,
# nodeSelector, tolerations and resources. See docs/production.md.
controlPlane: {}

snapshots:
  # "database", or s3://BUCKET/PREFIX with the AWS_* variables in env or in the Secret.
  store: database

# Follow VirtualCluster and ClusterVersion resources. Only one installation of a super cluster can.
gitops: true

# What tenants may do beyond the defaults. See docs/security.md.
policy: {}

# More VCM_* variables, such as VCM_OIDC_ISSUER or VCM_LOG_LEVEL.
env: {}

monitoring:
  # These two need the Prometheus Operator.
  serviceMonitor: false
  alertRules: false
  # A ConfigMap that Grafana's sidecar picks up.
  dashboard: false
  labels: {}
