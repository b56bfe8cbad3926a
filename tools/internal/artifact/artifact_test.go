package artifact_test

import (
	"cmp"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/tools/internal/artifact"
)

func TestSettingsAreChecked(t *testing.T) {
	g := NewWithT(t)
	check := func(version, registry, repository string) error {
		return artifact.Spec{
			Name:       "psc",
			Version:    version,
			Registry:   cmp.Or(registry, artifact.DefaultRegistry),
			Repository: cmp.Or(repository, artifact.DefaultRepository),
		}.Check()
	}
	for _, registry := range []string{"", "example.com", "example.com/a/b", "127.0.0.1:5000/team"} {
		g.Expect(check("1.2.3-rc.1", registry, "")).To(Succeed())
	}
	for _, version := range []string{
		"", "1.2", "01.2.3", "1.2.3+build", "1.2.3 --force", "0.0.0-20260101000000-0123456789ab",
	} {
		g.Expect(check(version, "", "")).To(MatchError(ContainSubstring("VERSION")), version)
	}
	for _, registry := range []string{
		"team", "https://example.com", "example.com/Team", "example.com/a b", "example.com/a\nb: c",
	} {
		g.Expect(check("1.2.3", registry, "")).To(MatchError(ContainSubstring("REGISTRY")), registry)
	}
	for _, repository := range []string{"git@example.com:team/fork", "https://token@example.com/fork"} {
		g.Expect(check("1.2.3", "", repository)).To(MatchError(ContainSubstring("REPOSITORY_URL")), repository)
	}
}
