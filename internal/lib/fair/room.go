package fair

import "slices"

// Tier lets a tenant hold up to Tenant bytes while all tenants together hold at most Total.
type Tier struct{ Tenant, Total int }

// Room counts the bytes that tenants hold of a space that cannot be taken back
// from whoever came first. The zero value is empty.
type Room struct {
	Total    int
	byTenant map[string]int
}

// Fits reports whether a tier lets a tenant take size more. Tiers that allow a
// tenant more allow a smaller total, which keeps the last room for those that need little.
func (r *Room) Fits(tiers []Tier, tenant string, size int) bool {
	return slices.ContainsFunc(tiers, func(t Tier) bool { return r.byTenant[tenant]+size <= t.Tenant && r.Total+size <= t.Total })
}

// Take adds to what a tenant holds, or gives back if size is negative.
func (r *Room) Take(tenant string, size int) {
	if r.byTenant == nil {
		r.byTenant = map[string]int{}
	}
	r.Total += size
	if r.byTenant[tenant] += size; r.byTenant[tenant] == 0 {
		delete(r.byTenant, tenant)
	}
}
