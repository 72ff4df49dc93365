/* Does nothing, so that a runtime's own start can be measured. */
int main(void)
{
    return 0;
}
