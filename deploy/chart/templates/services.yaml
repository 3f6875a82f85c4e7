{{- $agent := dict "type" "ClusterIP" "port" 8444 "annotations" dict }}
{{- range list (list "api" "manager" .Values.manager.service) (list "gateway" "gateway" .Values.gateway.service) (list "agent" "syncer" $agent) }}
{{- $service := last . }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $.Release.Name }}-{{ first . }}
  labels: {{- include "vcm.labels" $ | nindent 4 }}
  annotations: {{ toJson $service.annotations }}
spec:
  type: {{ $service.type }}
  {{- with $service.clusterIP }}
  clusterIP: {{ quote . }}
  {{- end }}
  selector:
    {{- include "vcm.labels" $ | nindent 4 }}
    app.kubernetes.io/component: {{ index . 1 }}
  ports:
    - name: https
      port: {{ $service.port }}
      targetPort: https
      {{- with $service.nodePort }}
      nodePort: {{ . }}
      {{- end }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-metrics
  labels: {{- include "vcm.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "vcm.labels" . | nindent 4 }}
  ports:
    - { name: metrics, port: 9090, targetPort: metrics }
