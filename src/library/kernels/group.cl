// A group of THREADS work-items, as TEAMS teams of WIDTH that can exchange values directly. A team is
// a subgroup, or 32 lanes of a wider one, or a single work-item where there are no subgroups.
#define TEAMS (THREADS / WIDTH)
#define UNROLLED _Pragma("unroll")
#define EACH(k, count) UNROLLED for (int k = 0; k < (count); k++)
#define GROUP_KERNEL __attribute__((reqd_work_group_size(THREADS, 1, 1))) kernel void

int own_item(void) { return get_local_id(0); }
int own_team(void) { return TEAMS == 1 ? 0 : (uint)own_item() / WIDTH; }
int own_lane(void) { return TEAMS == 1 ? own_item() : own_item() & (WIDTH - 1); }
int doublings(int count) { return 31 - clz(count); }
void wait_for_group(void) { barrier(CLK_LOCAL_MEM_FENCE); }

#if WIDTH == 1
#define FROM_LANE(x, lane) (x)
uint lanes_where(bool condition) { return condition; }
#elif WIDTH == SUBGROUP
#define FROM_LANE(x, lane) subgroup_shuffle(x, lane)
uint lanes_where(bool condition) { return subgroup_ballot(condition, 0); }
#else
#define FROM_LANE(x, lane) subgroup_shuffle(x, (subgroup_lane() & -WIDTH) + ((lane) & (WIDTH - 1)))
uint lanes_where(bool condition) {
    uint lanes = 0;
#define BALLOT_WORD(word) if (word < SUBGROUP / 32) { uint all = subgroup_ballot(condition, word); lanes = subgroup_lane() / 32 == word ? all : lanes; }
    BALLOT_WORD(0) BALLOT_WORD(1) BALLOT_WORD(2) BALLOT_WORD(3)
    return lanes;
}
#endif

int count_below(uint lanes) { return popcount(lanes & ((1u << own_lane()) - 1)); }
