package fetch

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"strings"

	"helm.sh/helm/v4/pkg/helmpath"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/internal/lib/memo"
	"github.com/helmlatch/helmlatch/internal/lib/yamlguard"
)

// logins is what helm registry login, docker login and helm repo add have stored.
// A file or credential helper that does not work counts as no login, so that public charts can still be had.
type logins struct {
	stores       []credentials.Store
	hosts        memo.Once[string, auth.Credential]
	Repositories []login `json:"repositories"`
}

type login struct {
	URL      string `json:"url"`
	Username string `json:"username"`
	Password string `json:"password"`
}

func readLogins() *logins {
	l := &logins{}
	helmConfig := cmp.Or(os.Getenv("HELM_REGISTRY_CONFIG"), helmpath.ConfigPath("registry", "config.json"))
	if store, err := credentials.NewStore(helmConfig, credentials.StoreOptions{}); err == nil {
		l.stores = append(l.stores, store)
	}
	if store, err := credentials.NewStoreFromDocker(credentials.StoreOptions{}); err == nil {
		l.stores = append(l.stores, store)
	}
	if text, err := os.ReadFile(cmp.Or(os.Getenv("HELM_REPOSITORY_CONFIG"), helmpath.ConfigPath("repositories.yaml"))); err == nil && yamlguard.Check(text) == nil {
		_ = yaml.Unmarshal(text, l)
	}
	return l
}

func (l *logins) registry(ctx context.Context, host string) (auth.Credential, error) {
	return l.hosts.Get(host, func() (auth.Credential, error) {
		for _, store := range l.stores {
			if c, err := credentials.Credential(store)(ctx, host); err == nil && c != auth.EmptyCredential {
				return c, nil
			}
		}
		return auth.EmptyCredential, nil
	})
}

func (l *logins) repository(base *url.URL) *login {
	for _, entry := range l.Repositories {
		u, err := url.Parse(entry.URL)
		if err == nil && entry.Username+entry.Password != "" && sameOrigin(u, base) && strings.TrimRight(u.Path, "/") == strings.TrimRight(base.Path, "/") {
			return &entry
		}
	}
	return nil
}
