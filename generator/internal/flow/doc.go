// Package flow is the one analysis of a program's source. It takes type-checked packages and
// their annotated interfaces, and gives a [Program]: the functions, their calls, and what each call may run.
//
// It follows values from where they are made to where a method is called on them, without regard
// to order, conditions or which struct a field is in. So the targets of a call are never too
// few: a value that it has lost shows as one that is unseen. On that rest its other answers, which
// are how a function is reached, whether a deadline arrives, and what connection a call goes through.
//
// It finds facts and gives no verdicts, which are for packages audit and chain. Its work is linear
// in the size of the source, and it puts up with source that has type errors.
package flow
