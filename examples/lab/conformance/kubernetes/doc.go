// Package kubernetesclient is one typed client of client-go, as resilgen init wraps it.
//
//	configmapinterface.go: resilgen init k8s.io/client-go/kubernetes/typed/core/v1.ConfigMapInterface
package kubernetesclient
