{{- $name := printf "%s.%s.vcm.io" .Release.Name .Release.Namespace }}
{{- $account := printf "system:serviceaccount:%s:%s" .Release.Namespace .Release.Name }}
# RBAC cannot name namespaces that do not exist yet, so this keeps vcm's writes and execs within those that it made.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "vcm.labels" . | nindent 4 }}
spec:
  matchConstraints:
    resourceRules:
      - { apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*/*'] }
    excludeResourceRules:
      # RBAC is exact for these.
      - { apiGroups: [vcm.io, apiextensions.k8s.io], apiVersions: ['*'], operations: ['*'], resources: ['*/*'] }
      - { apiGroups: [coordination.k8s.io], apiVersions: ['*'], operations: ['*'], resources: [leases] }
  matchConditions:
    - name: by-vcm
      expression: request.userInfo.username in ['{{ $account }}-manager', '{{ $account }}-syncer']
    - name: not-a-kubeconfig
      expression: >-
        !(request.userInfo.username == '{{ $account }}-manager'
        && request.resource.resource == 'secrets' && request.name.endsWith('-kubeconfig')
        && [dyn(object), dyn(oldObject)].all(each, each == null
        || each.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'VirtualCluster' && each.type == 'Opaque')))
  variables:
    - name: namespaces
      expression: "request.resource.resource == 'namespaces' ? [dyn(object), dyn(oldObject)] : [dyn(namespaceObject)]"
  validations:
    - expression: >-
        (request.namespace == '{{ .Release.Namespace }}' && request.resource.resource == 'configmaps'
        && [dyn(object), dyn(oldObject)].all(each, each == null
        || each.metadata.name == '{{ .Release.Name }}-ca' || each.metadata.name.startsWith('vcm-record.')))
        || variables.namespaces.all(each, each == null || ((
        (each.metadata.name.startsWith('vc-') && 'vcm.io/installation' in each.metadata.labels)
        || (each.metadata.name.startsWith('vcm-probe-') && 'vcm.io/probe' in each.metadata.labels))
        && each.metadata.labels[?'pod-security.kubernetes.io/enforce'].orValue('') == 'baseline'))
      message: vcm may act only in the namespaces of virtual clusters
    - expression: >-
        request.resource.resource != 'persistentvolumes'
        || [dyn(object), dyn(oldObject)].all(each, each.spec.?claimRef.namespace.orValue('').matches('^vc-[a-z0-9]+-'))
      message: vcm may change only the volumes of virtual clusters
    # The answer to a patch shows the Secret.
    - expression: >-
        request.resource.resource != 'secrets' || request.userInfo.username != '{{ $account }}-manager'
        || 'vcm.io/control-plane' in namespaceObject.metadata.labels
      message: the manager may write only the Secrets of control planes
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "vcm.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
