{{- $rules := .Files.Get "files/rules.yaml" | fromYaml }}
{{- range $role := list "manager" "syncer" }}
{{- $name := printf "%s-%s" $.Release.Name $role }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  labels: {{- include "vcm.labels" $ | nindent 4 }}
{{- range $kind := list "ClusterRole" "Role" }}
{{- $roleName := eq $kind "Role" | ternary $name (printf "%s-%s" (include "vcm.globalName" $) $role) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ quote $roleName }}
  labels: {{- include "vcm.labels" $ | nindent 4 }}
rules: {{- index $rules $role $kind | toYaml | nindent 2 }}
  {{- if and (eq $role "syncer") (eq $kind "ClusterRole") }}
  {{- $names := $.Values.syncer.customResources }}
  {{- range $.Values.policy.customResources }}{{ $names = append $names .name }}{{ end }}
  {{- range $names }}
  {{- $parts := splitn "." 2 . }}
  - { apiGroups: [{{ quote $parts._1 }}], resources: [{{ quote $parts._0 }}], verbs: [get, list, watch, create, patch, delete] }
  {{- end }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ quote $roleName }}
  labels: {{- include "vcm.labels" $ | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ quote $roleName }} }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ $.Release.Namespace }} }
{{- end }}
{{- end }}
