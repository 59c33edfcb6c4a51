package kubernetesclient

import (
	"k8s.io/client-go/kubernetes/typed/core/v1"
)

//go:generate go tool resilgen

// ConfigMapInterface gives v1.ConfigMapInterface its policies.
//
//resil:client name=v1.ConfigMapInterface
//resil:timeout 60s // what the API server allows a request: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect 404 // and the library's other answers, which resilgen explain lists
//resil:method Watch timeout off // it runs until it is stopped
type ConfigMapInterface interface {
	v1.ConfigMapInterface
}
