package servers

import "testing"

func TestKillAndStart(t *testing.T) {
	for name, start := range map[string]func(testing.TB, ...string) *Server{"postgres": Postgres, "redis": Redis} {
		t.Run(name, func(t *testing.T) {
			server := start(t)
			if err := server.probe(); err != nil {
				t.Fatalf("a new server does not answer: %v", err)
			}
			server.Kill()
			if server.probe() == nil {
				t.Fatal("a killed server answers")
			}
			server.Start()
			if err := server.probe(); err != nil {
				t.Fatalf("a restarted server does not answer: %v", err)
			}
		})
	}
}
