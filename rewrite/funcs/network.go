package funcs

import (
	"math/big"
	"net/netip"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

func init() {
	Register("network_key", networkFunc(func(_ *Site, n []netip.Prefix, _ int64) (types.Value, error) { return networkKey(n[0]), nil }))
	Register("connection_end", Impl{Row: connectionEnd})
	Register("network_part", networkFunc(networkPart))
	Register("network_pair", networkFunc(networkPair))
	Register("network_bits", networkFunc(networkBits))
	Register("network_move", networkFunc(func(s *Site, n []netip.Prefix, distance int64) (types.Value, error) {
		if s.Name == "-" {
			distance = -distance
		}
		moved := new(big.Int).Add(big.NewInt(distance), addressNumber(n[0]))
		if moved.Sign() < 0 || moved.BitLen() > n[0].Addr().BitLen() {
			return nil, pgerr.New(pgerr.NumericValueOutOfRange, "result is out of range")
		}
		return withAddress(n[0], moved), nil
	}))
	Register("set_masklen", networkFunc(func(_ *Site, n []netip.Prefix, bits int64) (types.Value, error) {
		if bits == -1 {
			bits = int64(n[0].Addr().BitLen())
		}
		if changed := netip.PrefixFrom(n[0].Addr(), int(bits)); changed.IsValid() {
			return changed, nil
		}
		return nil, pgerr.New(pgerr.InvalidParameterValue, "invalid mask length: %d", bits)
	}))
}

// connectionEnd gives the address or the port of the client or the server, as the function's name says.
func connectionEnd(s *Site, _ []types.Value) (types.Value, error) {
	s.Env.Style.Fleet()
	end := s.Env.Server
	if strings.HasPrefix(s.Name, "inet_client") {
		end = s.Env.Client
	}
	switch {
	case !end.IsValid():
		return nil, nil
	case s.Result.OID == types.Int4:
		return int64(end.Port()), nil
	}
	return types.HostText(end.Addr().Unmap().WithZone("")), nil
}

// networkFunc makes a function of addresses and at most one integer. It may return a netip.Prefix.
func networkFunc(f func(*Site, []netip.Prefix, int64) (types.Value, error)) Impl {
	return Impl{Row: func(s *Site, args []types.Value) (types.Value, error) {
		var networks []netip.Prefix
		var number int64
		for _, arg := range args {
			if text, isText := arg.(string); !isText {
				number = arg.(int64)
			} else if network, err := types.ParseNetwork(types.Inet, text); err != nil {
				return nil, err
			} else {
				networks = append(networks, network)
			}
		}
		result, err := f(s, networks, number)
		if network, isNetwork := result.(netip.Prefix); isNetwork {
			return spellNetwork(network, s.Result.OID), err
		}
		return result, err
	}}
}

// spellNetwork makes an inet, a cidr, or text, which like a cidr always has the mask's length.
func spellNetwork(network netip.Prefix, as types.OID) string {
	if as == types.CIDR {
		network = network.Masked()
	}
	return types.NetworkText(as, network)
}

func isNetwork(oid types.OID) bool { return oid == types.Inet || oid == types.CIDR }

// networkKey orders by family, by the bits of the network with a shorter mask first, and then by the whole address.
func networkKey(n netip.Prefix) []byte {
	key := append([]byte{byte(n.Addr().BitLen())}, n.Masked().Addr().AsSlice()...)
	return append(append(key, byte(n.Bits())), n.Addr().AsSlice()...)
}

func addressNumber(n netip.Prefix) *big.Int { return new(big.Int).SetBytes(n.Addr().AsSlice()) }

func withAddress(n netip.Prefix, number *big.Int) netip.Prefix {
	address, _ := netip.AddrFromSlice(number.FillBytes(n.Addr().AsSlice()))
	return netip.PrefixFrom(address, n.Bits())
}

func ones(count int) *big.Int {
	one := big.NewInt(1)
	return new(big.Int).Sub(new(big.Int).Lsh(one, uint(count)), one)
}

func networkPart(s *Site, args []netip.Prefix, _ int64) (types.Value, error) {
	n, size := args[0], args[0].Addr().BitLen()
	whole, hostMask := netip.PrefixFrom(n.Addr(), size), ones(size-n.Bits())
	switch s.Name {
	case "host":
		return types.HostText(n.Addr()), nil
	case "masklen":
		return int64(n.Bits()), nil
	case "family":
		return map[int]int64{32: 4, 128: 6}[size], nil
	case "hostmask":
		return withAddress(whole, hostMask), nil
	case "netmask":
		return withAddress(whole, hostMask.Xor(hostMask, ones(size))), nil
	case "broadcast":
		return withAddress(n, hostMask.Or(hostMask, addressNumber(n))), nil
	case "~":
		return withAddress(n, new(big.Int).Xor(ones(size), addressNumber(n))), nil
	case "abbrev":
		return abbreviate(n)
	}
	return n, nil
}

// abbreviate leaves out the octets of a cidr that its mask does not reach.
func abbreviate(n netip.Prefix) (types.Value, error) {
	if !n.Addr().Is4() {
		return nil, pgerr.Unsupported("abbrev of an IPv6 cidr")
	}
	octets := strings.Split(n.Addr().String(), ".")
	return strings.Join(octets[:max((n.Bits()+7)/8, 1)], ".") + "/" + strconv.Itoa(n.Bits()), nil
}

func networkPair(s *Site, n []netip.Prefix, _ int64) (types.Value, error) {
	a, b := n[0], n[1]
	switch overlaps := a.Overlaps(b); s.Name {
	case "<<":
		return overlaps && a.Bits() > b.Bits(), nil
	case "<<=":
		return overlaps && a.Bits() >= b.Bits(), nil
	case ">>":
		return overlaps && a.Bits() < b.Bits(), nil
	case ">>=":
		return overlaps && a.Bits() <= b.Bits(), nil
	case "&&":
		return overlaps, nil
	}
	return a.Addr().Is4() == b.Addr().Is4(), nil
}

// networkBits computes with two addresses of one family.
func networkBits(s *Site, n []netip.Prefix, _ int64) (types.Value, error) {
	size, a, b := n[0].Addr().BitLen(), addressNumber(n[0]), addressNumber(n[1])
	if size != n[1].Addr().BitLen() {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "cannot apply %s to addresses from different families", s.Name)
	}
	narrower := netip.PrefixFrom(n[0].Addr(), max(n[0].Bits(), n[1].Bits()))
	switch s.Name {
	case "&":
		return withAddress(narrower, a.And(a, b)), nil
	case "|":
		return withAddress(narrower, a.Or(a, b)), nil
	case "inet_merge":
		return netip.PrefixFrom(n[0].Addr(), min(n[0].Bits(), n[1].Bits(), size-a.Xor(a, b).BitLen())), nil
	}
	// An IPv6 difference wraps around, as in Postgres.
	if a.Sub(a, b); size == 128 && a.BitLen() == size {
		a.Sub(a, new(big.Int).Lsh(big.NewInt(int64(a.Sign())), uint(size)))
	}
	if !a.IsInt64() {
		return nil, pgerr.New(pgerr.NumericValueOutOfRange, "result is out of range")
	}
	return a.Int64(), nil
}
