package main

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"

	"github.com/resilgen/resilgen/runtime/resil"
)

// awsAdaptive names the contender that cannot play on the fake clock, where it would spin.
const awsAdaptive = "the AWS SDK's adaptive mode"

var quotaUsed = &metric{"Quota put to use", "%.1f%%"}

const (
	quota      = 100 // requests a second
	quotaLoops = 50
	quotaItems = 6000
)

func quotaJob() scenario {
	guards := append(recordsGuards(), recordsGuard{
		contender{Name: awsAdaptive, How: "Its rate limiter alone, told that a 429 is throttling.", kind: otherLibrary}, withAWSLimiter,
	})
	return scenario{
		name: "quota", Title: "A job of writes meets a quota",
		SetUp:  "50 loops work through 6,000 writes of 20ms. Above 100 a second, the answer is 429. The job is stopped after 90s.",
		length: 90 * time.Second, lengthy: true,
		Figures: []*metric{callsLost, quotaUsed}, Charts: []*metric{servedDuring},
		targets:    []target{atMost(callsLost, 2), atLeast(quotaUsed, 90)},
		Contenders: contenders(guards, workThroughItems),
	}.withoutSockets()
}

func withAWSLimiter(_ *stage, _ int, next records) Records {
	mode := retry.NewAdaptiveMode(func(o *retry.AdaptiveModeOptions) {
		o.Throttles = []retry.IsErrorThrottle{retry.IsErrorThrottleFunc(func(err error) aws.Ternary {
			return aws.BoolTernary(resil.StatusCode(err) == http.StatusTooManyRequests)
		})}
	})
	return records{read: next.read, write: func(ctx context.Context) error {
		release, err := mode.GetAttemptToken(ctx)
		if err != nil {
			return err
		}
		err = next.write(ctx)
		_ = release(err) // it only adjusts the rate
		return err
	}}
}

func workThroughItems(s *stage, g recordsGuard) result {
	s.set("write", behaviour{Latency: storeLatency, Quota: quota})
	client := g.wrap(s, 0, records{write: s.route("write")})
	ctx, cancel := context.WithTimeout(s.ctx, s.length)
	defer cancel()
	all := make(calls, quotaItems)
	var loops sync.WaitGroup
	for loop := range quotaLoops {
		loops.Go(func() {
			for item := loop; item < quotaItems; item += quotaLoops {
				at := s.now()
				err := client.Write(ctx)
				all[item] = call{item, at, s.now() - at, err}
			}
		})
	}
	loops.Wait()
	// The quota begins with one second's burst.
	allowed := quota * (s.now().Seconds() + 1)
	return result{
		map[*metric]float64{callsLost: 100 - all.success(), quotaUsed: 100 * float64(len(all.succeeded())) / allowed},
		map[*metric]series{servedDuring: s.overTime(all, calls.success)},
	}
}
