package transcript

type stopped struct{ outcome error }

// Stop ends the calling check with an outcome, as testing.T.Fatal ends a test. Call it only on the
// goroutine of [Catch].
func Stop(outcome error) { panic(stopped{outcome}) }

// Catch runs a check, and returns the outcome that it gave to [Stop], or nil.
func Catch(check func()) (outcome error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case stopped:
			outcome = cause.outcome
		default:
			panic(cause)
		}
	}()
	check()
	return nil
}
