// One function, whose name is given at compile time.
static int NAME(void)
{
    return 7;
}

int run(void)
{
    return NAME();
}
