package alertmanager

import "time"

// MakeResendDue stands for the passing of the time between resends.
func (s *Sink) MakeResendDue() { s.resendAt = time.Time{} }
