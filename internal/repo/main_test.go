package repo_test

import (
	"testing"

	"github.com/helmlatch/helmlatch/internal/repo"
)

func TestMain(m *testing.M) {
	repo.ServeWorker()
	m.Run()
}
