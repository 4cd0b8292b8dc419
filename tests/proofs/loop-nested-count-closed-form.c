// Every level of a nest that only counts has a closed form, so no loop is left.
// gone: !llvm\.loop
unsigned cube(int n) {
    unsigned count = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++) count++;
    return count;
}
