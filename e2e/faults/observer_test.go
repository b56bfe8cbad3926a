package faults

import "testing"

func TestChurnAllowsOneReplacementForEachThatBroke(t *testing.T) {
	recorded := churn{"+vm": 1}
	for name, c := range map[string]struct {
		observed churn
		passes   bool
	}{
		"the same":                     {churn{"+vm": 1}, true},
		"replaced for no reason":       {churn{"+vm": 2, "-vm": 1}, false},
		"broken and replaced":          {churn{"+vm": 2, "-vm": 1, "!vm": 1}, true},
		"broken and repaired":          {churn{"+vm": 1, "!vm": 1}, true},
		"broken and replaced twice":    {churn{"+vm": 3, "-vm": 2, "!vm": 1}, false},
		"broken and left beside a new": {churn{"+vm": 2, "!vm": 1}, false},
		"broken and only deleted":      {churn{"+vm": 1, "-vm": 1, "!vm": 1}, false},
		"another kind broken":          {churn{"+vm": 2, "-vm": 1, "!disk": 1}, false},
	} {
		if err := c.observed.check(recorded); (err == nil) != c.passes {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
