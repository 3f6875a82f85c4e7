{{- range $role, $port := dict "manager" 8080 "syncer" 8444 "gateway" 8443 }}
{{- $values := get $.Values $role }}
{{- $selector := printf "%s\napp.kubernetes.io/component: %s" (include "vcm.labels" $) $role }}
{{- $tlsSecret := and (eq $role "manager") $.Values.manager.tlsSecretName }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $.Release.Name }}-{{ $role }}
  labels: {{- $selector | nindent 4 }}
spec:
  replicas: {{ $values.replicas }}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      labels: {{- $selector | nindent 8 }}
      annotations:
        vcm.io/settings: {{ include "vcm.settings" $ | sha256sum | quote }}
    spec:
      {{- if eq $role "gateway" }}
      automountServiceAccountToken: false
      {{- else }}
      serviceAccountName: {{ $.Release.Name }}-{{ $role }}
      {{- end }}
      # A Service named vcm-gateway would set VCM_GATEWAY_PORT.
      enableServiceLinks: false
      imagePullSecrets:
        {{- range $.Values.image.pullSecrets }}
        - name: {{ quote . }}
        {{- end }}
      priorityClassName: {{ quote $.Values.priorityClassName }}
      nodeSelector: {{ toJson $.Values.nodeSelector }}
      tolerations: {{ toJson $.Values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- $selector | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: {{ $role }}
          image: {{ printf "%s:%s" $.Values.image.repository ($.Values.image.tag | default $.Chart.AppVersion) | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args:
            - serve
            - {{ $role }}
            - --namespace={{ $.Release.Namespace }}
            - --release={{ $.Release.Name }}
            - --advertise-address=$(POD_IP)
            - --gitops={{ $.Values.gitops }}
            - {{ printf "--snapshot-store=%s" $.Values.snapshots.store | quote }}
            - --policy=/etc/vcm/policy.yaml
            - --control-plane=/etc/vcm/control-plane.yaml
            - {{ printf "--gateway-url=%s" $.Values.gateway.url | quote }}
            - {{ printf "--helper-image=%s" $.Values.syncer.helperImage | quote }}
            {{- with $.Values.manager.url }}
            - {{ printf "--api-url=%s" . | quote }}
            {{- end }}
            {{- if $tlsSecret }}
            - --tls-dir=/etc/vcm-tls
            {{- end }}
          envFrom:
            - secretRef: { name: {{ quote $.Values.secretName }} }
          env:
            - name: POD_IP
              valueFrom: { fieldRef: { fieldPath: status.podIP } }
            {{- range $name, $value := $.Values.env }}
            - { name: {{ quote $name }}, value: {{ quote $value }} }
            {{- end }}
          ports:
            - { name: https, containerPort: {{ $port }} }
            - { name: metrics, containerPort: 9090 }
          startupProbe: { httpGet: { port: metrics, path: /readyz }, periodSeconds: 1, failureThreshold: 180 }
          readinessProbe: { httpGet: { port: metrics, path: /readyz }, periodSeconds: 5, timeoutSeconds: 5 }
          livenessProbe: { httpGet: { port: metrics, path: /healthz }, timeoutSeconds: 10, failureThreshold: 6 }
          resources: {{ toJson $values.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: settings, mountPath: /etc/vcm }
            - { name: scratch, mountPath: /tmp }
            {{- if $tlsSecret }}
            - { name: tls, mountPath: /etc/vcm-tls }
            {{- end }}
      volumes:
        - { name: settings, configMap: { name: {{ $.Release.Name }}-settings } }
        - { name: scratch, emptyDir: {} }
        {{- if $tlsSecret }}
        - { name: tls, secret: { secretName: {{ quote $tlsSecret }} } }
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $.Release.Name }}-{{ $role }}
  labels: {{- $selector | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- $selector | nindent 6 }}
{{- end }}
