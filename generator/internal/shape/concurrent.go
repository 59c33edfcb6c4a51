package shape

import "github.com/resilgen/resilgen/generator/internal/gotype"

// This file says which arguments concurrent attempts can be given copies of.

// IsGRPCRequest reports whether parameter i is the message of a method that has the form of a generated gRPC client's.
func (s *Shape) IsGRPCRequest(i int) bool {
	t := s.Params().At(i).Type()
	return i == 1 && s.Context == 0 && s.CallOptions == 2 && len(s.Values) == 1 && isPointer(t) && IsMessage(gotype.Pointee(t))
}

// IsShared reports whether an attempt on another goroutine would share parameter i's memory with the caller.
func (s *Shape) IsShared(i int) bool {
	copied := i == s.Context || i == s.Request || i == s.CallOptions || s.IsConnectRequest(i) || s.IsGRPCRequest(i)
	return !copied && Shares(s.Params().At(i).Type())
}

// CanRace reports whether attempts can run side by side without a word from the user.
func (s *Shape) CanRace() bool {
	for i := range s.Params().Len() {
		if s.IsShared(i) {
			return false
		}
	}
	return s.Consumed == nil && s.UnknownFunc == nil && s.Error == Returned
}
