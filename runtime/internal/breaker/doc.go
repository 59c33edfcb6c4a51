// Package breaker is a circuit breaker of either kind: automatic, which needs
// no numbers, or fixed. It has one circuit, or one for each key. It is told when
// attempts start and how they end, and says which may start.
//
// # The rule
//
// An automatic breaker refuses or limits a call only on evidence that applies
// to it: calls that were at least as patient have lately failed, and nothing is
// being answered. Calls in flight and rising latency are no evidence.
//
// # The states
//
// Callers sort their attempts into lanes, one for each method. Each lane is a
// [scope], and so are all lanes together. A scope is in one of three states:
//
//	              failures, and no answer
//	   ┌────────────────────────────────────────┐
//	   │                                        ▼
//	Closed ◀─────────────────────────────────  Open  refuses, but for probes
//	   ▲     an answer, or the evidence expires │ ▲
//	   │                                        │ │
//	   │                   a probe is answered, │ │ failures,
//	   │                  and there was a queue │ │ and no answer
//	   │                                        ▼ │
//	   └───────────────────────────────────  HalfOpen  limits the calls in flight
//	        the limit is not needed, does not
//	        help, or its evidence expires
//
// Only an attempt that was sent can renew evidence, so no state keeps itself
// alive by refusing. Once every attempt is answered in time, Open ends with the
// next probe, and HalfOpen within [limitLife].
//
// An attempt ends at the time of its start plus what it took, so judging reads no clock.
//
// With wait=, a [hold] in front of all this keeps calls back while an outage is young.
package breaker
