{{- define "vcm.labels" -}}
app.kubernetes.io/name: vcm
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{/* For what has no namespace, so that two installations do not share it. */}}
{{- define "vcm.globalName" -}}
{{ .Release.Namespace }}:{{ .Release.Name }}
{{- end }}

{{- define "vcm.settings" -}}
policy.yaml: {{ toJson .Values.policy | quote }}
control-plane.yaml: {{ toJson .Values.controlPlane | quote }}
{{- end }}
