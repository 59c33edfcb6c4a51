package resilredis

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"

	"github.com/redis/go-redis/v9"
)

// NewClusterNode is for the NewClient field of [redis.ClusterOptions]. A cluster
// client spends its redirects on failures too, and so repeats a write whose reply
// was lost. With these nodes it still follows MOVED and ASK, and tries again when
// it cannot connect, but never sends what may have been carried out already.
func NewClusterNode(options *redis.Options) *redis.Client {
	node := redis.NewClient(options)
	node.AddHook(sendOnce{})
	return node
}

// lostReply hides its cause from [errors.Is], by which go-redis would retry it.
type lostReply struct{ cause error }

func (e *lostReply) Error() string {
	return e.cause.Error() + " (the command may have been carried out)"
}

func isLost(err error) bool { return errors.As(err, new(*lostReply)) }

// hide returns a [lostReply] for the failure of a connection that had been made.
func hide(err error) error {
	var network *net.OpError
	isNetwork := errors.As(err, &network)
	if isNetwork && network.Op != "dial" || !isNetwork && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)) {
		return &lostReply{err}
	}
	return err
}

type sendOnce struct{}

func (sendOnce) DialHook(next redis.DialHook) redis.DialHook { return next }

func (sendOnce) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error { return hide(next(ctx, cmd)) }
}

// ProcessPipelineHook marks the commands of a failed pipeline, because the
// cluster client has queued them again before next returns.
func (sendOnce) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) (err error) {
		if i := slices.IndexFunc(cmds, func(cmd redis.Cmder) bool { return isLost(cmd.Err()) }); i >= 0 {
			err = cmds[i].Err()
		} else {
			err = hide(next(ctx, cmds))
		}
		if isLost(err) {
			for _, cmd := range cmds {
				cmd.SetErr(err)
			}
		}
		return err
	}
}
