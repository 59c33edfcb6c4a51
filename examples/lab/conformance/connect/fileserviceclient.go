package connectclient

import (
	"github.com/resilgen/resilgen/examples/clients/filesv1/filesv1connect"
)

//go:generate go tool resilgen

// FileServiceClient gives filesv1connect.FileServiceClient its policies.
//
//resil:client name=files.v1.FileService
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect connect.CodeNotFound // and the library's other answers, which resilgen explain lists
//resil:method Download timeout off // opening it waits for the server's first message
type FileServiceClient interface {
	filesv1connect.FileServiceClient
}
